"""Convex solvers for logistic regression and the SVM."""
