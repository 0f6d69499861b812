"""The compatibility checks. They take schemas and recordings, and give findings."""
