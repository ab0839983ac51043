"""What every layer uses: errors, reasons, units, array types and checks of input."""
