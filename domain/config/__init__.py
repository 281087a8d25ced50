"""Configuration as code: describing what is set up, and making it what a file says."""
