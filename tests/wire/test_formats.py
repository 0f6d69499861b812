import pytest

from paseo_protocol.formats import FORMATS

VALID = {
    "email": ["a.b+c@example.com", '"a @\\"b"@localhost', "a@[127.0.0.1]", "a@[IPv6:::1]"],
    "hostname": ["a", "1host.Example.com", "xn--4gbwdl.xn--wgbh1c", "a" * 63 + ".com"],
    "ipv4": ["0.0.0.0", "255.255.255.255"],
    "ipv6": ["::", "2001:DB8::1", "::ffff:192.0.2.1"],
    "time": ["08:30:06z", "23:59:60Z", "15:59:60.5-08:00"],
    "uuid": ["2eb8aa08-aa98-11ea-b4aa-73b441d16380", "00000000-0000-0000-0000-00000000000A"],
    "date": ["2024-02-29", "0000-02-29"],
    "date-time": [
        "2026-12-25T16:46:39.573Z",
        "1963-06-19t08:30:06z",
        "1998-12-31T23:59:60Z",
        "1998-12-31T15:59:60.1-08:00",
    ],
    "uri": [
        "https://user:pw@example.com:8080/a%20b?q=1#top",
        "mailto:a@example.com",
        "file:///tmp/x",
        "ldap://[2001:db8::7]/c=GB",
        "urn:isbn:1",
    ],
}
INVALID = {
    "email": ["a", "@b", "a@", ".a@b", "a..b@c", "a b@c", "a@b@c", "é@b", "a@b=c", "a@[1.2.3]", "a\n@b"],
    "hostname": ["", "a.", "-a", "a-", "a_b", "a\n", "\u212a", "a" * 64, "a." * 127 + "a"],
    "ipv4": ["1.2.3", "256.0.0.1", "01.2.3.4", "1.2.3.4/8", "1.2.3.\u09e7", "1"],
    "ipv6": ["1::2::3", "fe80::1%eth0", "::1/128", " ::1", "1.2.3.4"],
    "time": ["08:30:06", "24:00:00Z", "22:59:60Z", "8:30:06Z", "T08:30:06Z"],
    "uuid": ["2eb8aa08aa9811eab4aa73b441d16380", "2eb8aa08-aa98-11ea-b4aa-73b441d16380\n", ""],
    "date": ["2023-02-29", "20230101", "2023-1-01", "2023-01-0\u09e7"],
    "date-time": [
        "2026-12-25",
        "2026-12-25 16:46:39Z",
        "2026-12-25T16:46:39",
        "2026-12-25T24:00:00Z",
        "1998-12-31T23:58:60Z",
        "1998-12-31T23:59:60+01:00",
    ],
    "uri": [
        "/path",
        "//host",
        "http://a b",
        "http://h:port/",
        "http://[1::2::3]/",
        "a:%zz",
        "a:é",
        "a:b#c#d",
    ],
}


@pytest.mark.parametrize("name", FORMATS)
def test_format_accepts_and_refuses(name):
    assert [text for text in VALID[name] + INVALID[name] if FORMATS[name](text)] == VALID[name]
