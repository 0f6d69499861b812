"""The fixtures give a real browser, whose pages share nothing."""


def test_pages_run_scripts_and_do_not_share_storage(new_page, tmp_path):
    file = tmp_path / "index.html"
    file.write_text("<script>document.title = localStorage.visits = +(localStorage.visits ?? 0) + 1</script>")
    first, second = new_page(), new_page()
    for page in (first, first, second):
        page.goto(file.as_uri())
    assert (first.title(), second.title()) == ("2", "1")
