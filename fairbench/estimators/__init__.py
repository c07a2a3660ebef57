"""Numerical code behind handlers and classifiers. Components import it only when they fit."""
