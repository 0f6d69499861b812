"""The Qt side of the desktop: windows, menus and web views. It needs the extra `desktop`."""
