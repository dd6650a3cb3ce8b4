"""What every game's pictures share: drawing, views, controls, windows and videos."""
