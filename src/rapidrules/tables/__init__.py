"""Files and frames in and out, and what their columns mean."""
