"""The demo's class: six made-up students, most of them with a tell-tale mistake."""

import json

EXERCISES = ("activations", "neuron", "delta_rule", "backprop")

WORK = {
    "activations": """\
def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def sigmoid_prime(z):
    a = sigmoid(z)
    return a * (1 - a)


def tanh_prime(z):
    return 1 - np.tanh(z) ** 2


def relu(z):
    return np.maximum(0, z)


def relu_prime(z):
    return 1.0 * (z > 0)
""",
    "neuron": """\
def neuron(X, w, b, phi):
    return phi(X @ w + b)
""",
    "delta_rule": """\
def mse(y_hat, y):
    return np.sum((y_hat - y) ** 2) / (2 * len(y))


def delta_rule_gradient(X, y, w, b, phi, phi_prime):
    z = X @ w + b
    error = (phi(z) - y) * phi_prime(z)
    return error @ X / len(X), np.mean(error)


def delta_rule_step(X, y, w, b, phi, phi_prime, lr):
    dw, db = delta_rule_gradient(X, y, w, b, phi, phi_prime)
    return w - lr * dw, b - lr * db
""",
    "backprop": """\
def dense_forward(A, W, b):
    return A @ W + b


def dense_backward(dZ, A, W):
    return dZ @ W.T, A.T @ dZ, dZ.sum(axis=0)


def forward(X, layers, phi):
    Z = dense_forward(X, *layers[0])
    for W, b in layers[1:]:
        Z = dense_forward(phi(Z), W, b)
    return Z


def backprop(X, layers, phi, phi_prime, d_out):
    inputs, sums = [X], []
    for W, b in layers:
        sums.append(dense_forward(inputs[-1], W, b))
        inputs.append(phi(sums[-1]))
    gradients, dZ = [], d_out
    for i in reversed(range(len(layers))):
        dA, dW, db = dense_backward(dZ, inputs[i], layers[i][0])
        gradients.insert(0, (dW, db))
        dZ = dA * phi_prime(sums[i - 1]) if i else None
    return gradients
""",
}

AVERAGED_BIAS = ("dZ.sum(axis=0)", "dZ.mean(axis=0)")
NO_SLOPE = ("(phi(z) - y) * phi_prime(z)", "phi(z) - y")
UPHILL = ("w - lr * dw, b - lr * db", "w + lr * dw, b + lr * db")
BIAS_OUTSIDE = ("phi(X @ w + b)", "phi(X @ w) + b")
PLUS_TANH = ("1 - np.tanh", "1 + np.tanh")
SCALAR_MAX = ("np.maximum(0, z)", "max(0, z)")
NO_COLON = ("def relu_prime(z):", "def relu_prime(z)")


def sample_class() -> dict[str, str]:
    """The text of each file, by its path in the class's folder."""
    return {
        **_scripts("Amara Okafor"),
        **_scripts("Ben Lindqvist", AVERAGED_BIAS),
        **_scripts("Chloé Marchand", AVERAGED_BIAS, NO_SLOPE),
        **_scripts("Dev Raman", SCALAR_MAX, NO_COLON, UPHILL, exercises=EXERCISES[:-1]),
        **_scripts("Farid Haddad", NO_SLOPE, BIAS_OUTSIDE, AVERAGED_BIAS),
        "Emi Tanaka/homework.ipynb": _colab_notebook(PLUS_TANH),
    }


def written(exercise: str, *mistakes: tuple[str, str]) -> str:
    code = WORK[exercise]
    for right, wrong in mistakes:
        code = code.replace(right, wrong)
    return code


def _scripts(
    student: str, *mistakes: tuple[str, str], exercises: tuple[str, ...] = EXERCISES
) -> dict[str, str]:
    return {
        f"{student}/{name}.py": f"import numpy as np\n\n\n{written(name, *mistakes)}"
        for name in exercises
    }


def _colab_notebook(*mistakes: tuple[str, str]) -> str:
    """With the clutter of a real one, which costs nothing."""
    return notebook(
        "%matplotlib inline\nimport numpy as np\nfrom google.colab import drive\n",
        *(written(name, *mistakes) for name in EXERCISES),
        "for epoch in range(int(input('Epochs: '))):\n    print(epoch)\n",
    )


def notebook(*sources: str) -> str:
    unrun: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
    cells = [{**unrun, "metadata": {}, "source": text.splitlines(True)} for text in sources]
    whole = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, indent=1)
