"""Example 3.1 as a student's script does it: float64 NumPy, scikit-learn and matplotlib.

The benchmark times it as a whole, against the whole lab3-logistic command. It saves its picture to
the path that it is given, and prints the final objective of the first run.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

from numpy_labs import Sgd, flat, load

data = load().select([3, 8])
runs = [Sgd("logistic", 0.02, 0.99, 20, 50), Sgd("logistic", 0.05, 0.99, 50, 100), Sgd("squared", 0.001, 0.99, 50, 20)]
curves = [run.curves(data) for run in runs]

x = flat(data.x_train) / 255
exact = LogisticRegression(solver="newton-cg", tol=1e-5).fit(x, data.y_train)
print(exact.score(x, data.y_train), exact.score(flat(data.x_test) / 255, data.y_test), file=sys.stderr)
with_bias = np.column_stack([x, np.ones(len(x))])
closed_form = np.linalg.pinv(with_bias.T @ with_bias, hermitian=True) @ ((2 * data.y_train - 1) @ with_bias)
print(np.mean((with_bias @ closed_form > 0) == data.y_train), file=sys.stderr)

figure = Figure()
upper, lower = figure.subplots(2)
for curve in curves:
    upper.plot(curve[:, 2])
    lower.plot(curve[:, :2])
figure.savefig(sys.argv[1])
print(curves[0][-1, 2])
