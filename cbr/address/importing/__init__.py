"""From an official list's columns to cases."""
