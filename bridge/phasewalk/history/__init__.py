"""Past jobs, in SQLite. The daemon writes it; the monitor and the commands read it directly."""
