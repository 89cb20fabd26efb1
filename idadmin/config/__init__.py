"""Turns the IDADMIN_ variables into checked values for `idadmin.settings`."""
