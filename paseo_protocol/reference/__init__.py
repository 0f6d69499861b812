"""Makes a static reference site from any protocol's schemas.

`entries` decides what has a page, `fields` and `changes` work out what a page says, `site` renders the pages,
and `folder` writes them without touching anyone else's files.
"""
