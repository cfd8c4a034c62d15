"""rapidrules beside its peers. The commands are `compare` and `rapid`."""
