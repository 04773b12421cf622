"""Checks finished work."""
