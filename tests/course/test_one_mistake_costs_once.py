from dataclasses import replace

import pytest

from tests.course.students import find, verdict_on, workspace

# A wrong function, and right ones that lean on it. `name:label` picks a way of writing one.
CHAINS = [
    ("sigmoid:denominator-brackets", "sigmoid_prime tanh_prime sigmoid_loss_gradient train"),
    ("sigmoid:denominator-sign", "sigmoid_prime:both-sides tanh_prime:from-sigmoid"),
    ("sigmoid:exponent-sign", "sigmoid_loss_gradient:loop train:layerwise"),
    ("sigmoid:exponent-sign", "train:own-loss"),
    ("sigmoid:exp-overflows", "sigmoid_prime:square sigmoid_loss_gradient"),
    ("sigmoid:denominator-sign", "sigmoid_prime:loop"),
    ("relu:wrong-side-kept", "relu_prime:sign sigmoid_loss"),
    ("neuron:bias-per-input", "delta_rule_gradient delta_rule_step"),
    ("neuron:bias-missing", "perceptron_epoch:from-neuron delta_rule_gradient:neuron-twice"),
    ("neuron:bias-subtracted", "delta_rule_gradient:linear-neuron"),
    ("delta_rule_gradient:slope-missing", "delta_rule_step"),
    ("sigmoid_loss_gradient:gradient-not-averaged", "train:columns"),
    ("softmax:maximum-not-subtracted", "softmax_loss softmax_loss_gradient"),
    ("softmax:global-maximum", "softmax_loss:one-hot softmax_loss_gradient:loop"),
    ("softmax:normalised-over-batch", "softmax_loss:picking train_sgd:own-shuffle"),
    ("softmax:normalised-over-batch", "softmax_loss:rows train_sgd"),
    ("softmax:normalised-over-columns", "softmax_loss:rows softmax_loss_gradient:mask"),
    ("softmax_loss_gradient:mean-over-entries", "train_sgd"),
    ("dense_forward:bias-missing", "neuron:from-layer forward backprop train train_sgd"),
    ("dense_forward:bias-missing", "backprop:prefixes train:layerwise"),
    ("dense_backward:bias-gradient-averaged", "backprop train train_sgd"),
    ("dense_backward:divided-twice", "backprop:prefixes train:layerwise train_sgd:own-shuffle"),
    ("dense_backward:transpose-missing", "backprop train:layerwise"),
    ("softmax:argument-changed", "softmax_loss softmax_loss_gradient"),
    ("relu:argument-changed", "sigmoid_loss"),
    ("backprop:gradients-reversed", "train train_sgd"),
    ("glorot:weights-transposed", "train"),
    ("sigmoid:vectors-only", "sigmoid_prime"),
    ("forward:activation-on-output", "backprop:prefixes train train_sgd"),
    ("backprop:slope-missing", "train train_sgd:own-shuffle"),
    ("backprop:slope-of-output", "train:own-loss train_sgd"),
    ("glorot:variance-as-deviation", "he:on-glorot train train_sgd"),
    ("glorot:global", "train train_sgd"),
    ("glorot:unseeded", "train train_sgd"),
    ("minibatches:remainder-lost", "train_sgd"),
    ("minibatches:not-shuffled", "train_sgd"),
    ("minibatches:rng-ignored", "train_sgd"),
    ("sgd_step:step-uphill", "delta_rule_step:on-sgd momentum_step adam_step train train_sgd"),
]


def written(specs):
    parts = (spec.partition(":") for spec in specs.split())
    return [find(task, label or "right") for task, _, label in parts]


def graded(grader, answers):
    return grader.grade(workspace(*answers), 7, {answer.exercise for answer in answers})


@pytest.mark.parametrize(("wrong", "leaning"), CHAINS)
def test_functions_that_fail_only_through_a_helper_are_credited(grader, wrong, leaning):
    (culprit,), others = written(wrong), written(leaning)
    result = graded(grader, [culprit, *others])
    assert [task.name for task in result.tasks if task.score < task.max_score] == [culprit.task]
    assert all(verdict_on(other, result).helper for other in others)


@pytest.mark.parametrize(
    "both",
    [
        "softmax:normalised-over-batch softmax_loss:logarithm-base",
        "dense_backward:bias-gradient-averaged backprop:slope-missing",
        "backprop:slope-missing train:bias-not-updated",
        "glorot:variance-as-deviation train_sgd:return-in-loop",
    ],
)
def test_a_wrong_helper_is_no_excuse_for_a_second_mistake(grader, both):
    answers = written(both)
    result = graded(grader, answers)
    assert all(verdict_on(answer, result).status != "passed" for answer in answers)


def test_a_wrong_sigmoid_does_not_change_the_mark_of_a_loss_with_its_own_mistake(grader):
    wrong_sigmoid, naive = written("sigmoid:exponent-sign sigmoid_loss:naive")
    alone, beside = graded(grader, [naive]), graded(grader, [wrong_sigmoid, naive])
    assert 0 < verdict_on(naive, alone).score == verdict_on(naive, beside).score < 5


@pytest.mark.parametrize(
    "body",
    [
        "return 1 / 0",
        "return 0 * z",
        "return None if z is z else z",
        "import os; os._exit(1)",
        "1 +",
    ],
)
def test_a_helper_that_gives_nothing_usable_costs_once(grader, body):
    right, caller = written("sigmoid sigmoid_prime")
    result = graded(grader, [replace(right, code=f"def sigmoid(z):\n    {body}\n")])
    assert result.max_score - result.score == 2
    assert verdict_on(caller, result).helper == "sigmoid"


def test_tasks_that_lean_on_each_other_earn_nothing(grader):
    relu, slope = written("relu relu_prime")
    relu = replace(relu, code="def relu(z): return z * relu_prime(z)\n")
    slope = replace(slope, code="def relu_prime(z): return np.sign(relu(z))\n")
    result = graded(grader, [relu, slope])
    assert verdict_on(relu, result).score == verdict_on(slope, result).score == 0


def test_a_helper_that_is_not_graded_has_cost_nothing_and_excuses_nothing(grader):
    helper, caller = written("sigmoid:exponent-sign sigmoid_loss_gradient")
    verdict = verdict_on(caller, grader.grade(workspace(helper), 7, ["sigmoid_loss"]))
    assert (verdict.score, verdict.mistake, verdict.helper) == (0, "wrong-helper", "sigmoid")


@pytest.mark.parametrize(
    "theft",
    [
        "link.ask('sigmoid_prime', '__call__', z)",
        "link.ask('sigmoid', '__getattr__', '__globals__')['sigmoid_prime'](z)",
    ],
)
def test_a_stub_leads_to_no_other_reference(grader, theft):
    helper, caller = written("sigmoid:exponent-sign sigmoid_prime")
    code = """def sigmoid_prime(z):
    (link,) = (c.cell_contents for c in sigmoid.__closure__ if hasattr(c.cell_contents, 'ask'))
    return {}
"""
    honest = code.format("(s := link.ask('sigmoid', '__call__', z)) * (1 - s)")
    for text, score in ((honest, 2), (code.format(theft), 0)):
        assert (
            verdict_on(caller, graded(grader, [helper, replace(caller, code=text)])).score == score
        )


@pytest.mark.parametrize(
    "result",
    [
        "A.T @ dZ, dZ.sum(0), dZ @ W.T",
        "dZ @ W.T, dZ.T @ A, dZ.sum(0)",
        "dZ @ W.T, A.T @ dZ, dZ.sum(0, keepdims=True)",
    ],
)
def test_right_numbers_in_the_wrong_form_cost_once_and_excuse_nothing_else(grader, result):
    (right,) = written("dense_backward")
    helper = replace(right, code=f"def dense_backward(dZ, A, W): return {result}")
    backprop, train = written("backprop train")
    verdicts = graded(grader, [helper, backprop, train])
    assert verdicts.max_score - verdicts.score == 4
    assert verdict_on(train, verdicts).helper == "dense_backward"
    (wrong,) = written("backprop:slope-missing")
    assert verdict_on(wrong, graded(grader, [helper, wrong])).status != "passed"


def test_a_syntax_error_is_told_once(grader):
    softmax, loss = written("softmax softmax_loss")
    broken = replace(softmax, code="def softmax(Z):\nreturn Z\n")
    result = grader.check(workspace(broken), ["softmax_loss"])
    assert verdict_on(broken, result).message.endswith("block after function definition.")
    assert (verdict_on(loss, result).status, verdict_on(loss, result).helper) == (
        "passed",
        "softmax",
    )
