"""scikit-learn classifiers that wrap the methods declared in `cutline.methods`."""
