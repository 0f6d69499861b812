"""Where the installed commands start. Each imports its code late, because its libraries may be missing."""

from paseo_protocol.installation import toolkit_required


def paseo_compat() -> None:
    """Runs `paseo-compat`, or says what to install if its libraries are missing."""
    with toolkit_required("paseo-compat"):
        from paseo_protocol.cli.compat.main import main

        main()


def paseoctl() -> None:
    """Runs `paseoctl`, or says what to install if its libraries are missing."""
    with toolkit_required("paseoctl", exit_status=1):
        from paseo_protocol.cli.ctl.main import main

        main()
