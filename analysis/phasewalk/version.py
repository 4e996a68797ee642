"""The version, which every recipe and report records. The build reads it from here."""

RELEASE = "0.3.0"
