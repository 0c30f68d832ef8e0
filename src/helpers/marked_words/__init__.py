"""Which words set one condition's feedback apart: terms, lists, concentration, calibration."""
