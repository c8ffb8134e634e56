"""Measures streams of raw text, beside `datasets`, Grain and the bare tokenizer."""
