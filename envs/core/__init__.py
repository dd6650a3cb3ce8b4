"""What every game shares: kernels, seeding, autoreset, masks, copies, windows and videos."""
