"""Substitution histories of sites, their update, and their sufficient statistics."""
