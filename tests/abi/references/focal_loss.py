"""Sigmoid focal loss from its definition, in long double."""

import numpy as np


@np.errstate(all="ignore")
def focal_loss(logits, targets, gamma, alpha, weight=None, one_based=False, ignore_index=None):
    """The loss of each finite logit, and its derivative."""
    x, classes = logits.astype(np.float64).astype(np.longdouble), logits.shape[1]
    is_target = targets[:, None] == np.arange(classes) + one_based
    log_p, log_q = -np.logaddexp(0, -x), -np.logaddexp(0, x)
    p, q = np.exp(log_p), np.exp(log_q)
    on_target, elsewhere = alpha * np.exp(gamma * log_q), (1 - alpha) * np.exp(gamma * log_p)
    loss = np.where(is_target, -on_target * log_p, -elsewhere * log_q)
    slope = np.where(
        is_target, on_target * (gamma * p * log_p - q), elsewhere * (p - gamma * q * log_q)
    )

    scale = np.ones((len(x), 1))
    if weight is not None:
        rows, columns = np.nonzero(is_target)
        scale[rows, 0] = weight[columns]
    scale[(targets < 0) | (targets > classes)] = np.nan
    ignored = (one_based & (targets < 0) | (targets == ignore_index))[:, None]
    return np.where(ignored, 0, loss * scale), np.where(ignored, 0, slope * scale)
