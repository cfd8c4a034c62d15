"""The validation report, the plots and the display in notebooks."""
