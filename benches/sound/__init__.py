"""Compares pinfeed's sound with libsndfile and Whisper's extractor, and races DataLoader."""
