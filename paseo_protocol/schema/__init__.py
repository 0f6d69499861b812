"""JSON Schema as a typed model: files -> `Bundle` -> `History` (views) -> `Protocol` -> `Schema.shape`."""
