"""The methods as published, for `--raw`: no plan, no search, and only valid notes enforced."""
