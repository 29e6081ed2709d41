"""Stand-ins, which are imported under the names of the real packages and not from here."""
