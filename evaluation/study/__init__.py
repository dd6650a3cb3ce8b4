"""What a study stores, and its figures. `train/study/` trains its runs."""
