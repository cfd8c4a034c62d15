"""Files in and out. Every reader gives text, and `tables` decides what it means."""
