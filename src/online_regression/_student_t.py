"""Student's t distribution: two-sided tails and their inverses, to a relative error of 1e-11.

With a = df/2 and x = df/(df + t²) = exp(−u), the tail P(|T| ≥ t) is the incomplete beta ratio I_x(a, ½).
Everything goes through its logarithm, which keeps the digits of a tiny tail and of a tiny 1 − tail alike.
"""

from math import erfc, exp, expm1, gamma, inf, isnan, log, log1p, nan, pi, sinh, sqrt

_ROOT_PI = sqrt(pi)
_NORMAL_DF = 1e30  # from here on, t is normal to the last digit
_NEGLIGIBLE = 1e-15
# The coefficients of s², s⁴, ... in (sinh(s/2) / (s/2))^(−½).
_EXPANSION = (
    -0.020833333333333332,
    0.000390625,
    -7.879670965608466e-06,
    1.6967665791721782e-07,
    -3.805064191721906e-09,
    8.748377596315407e-11,
    -2.044523359411974e-12,
    4.833351797967704e-14,
    -1.152434101767386e-15,
)


def two_sided_p(t: float, df: float) -> float:
    """Return P(|T| ≥ |t|), or NaN if t is NaN or df is not positive."""
    if isnan(t) or not df > 0.0:
        return nan
    t = abs(t)
    if t == inf:
        return 0.0
    df = min(df, _NORMAL_DF)
    return exp(_log_tail(t, df, _log_scale(0.5 * df))[0])


def critical_value(level: float, df: float) -> float:
    """Return the t with P(|T| ≤ t) = level, for 0 < level < 1: inf if it overflows, NaN if df is not positive."""
    return _invert(log1p(-level), df)  # 1 − level would round a tiny level away


def upper_quantile(tail: float, df: float) -> float:
    """Return the t with P(|T| ≥ t) = tail: inf if it overflows, NaN unless 0 ≤ tail ≤ 1 and df is positive."""
    if not 0.0 <= tail <= 1.0:
        return nan
    return _invert(log(tail) if tail else -inf, df)


def _log_scale(a: float) -> float:
    """Return log(a·B(a, ½)), by series at both ends, where gamma functions lose its digits."""
    if a < 1e-3:  # Taylor: log 4, then (−1)^k (2 − 2^k) ζ(k)/k
        return a * (log(4.0) - a * (pi * pi / 6 - a * (2.4041138063191885 - a * (3.788131318 - a * 6.2215665))))
    if a < 30.0:
        return log(_ROOT_PI * gamma(a + 1.0) / gamma(a + 0.5))
    w = 1.0 / (a + 0.25) ** 2
    return 0.5 * log(pi * (a + 0.25)) + w * (1 / 64 - w * (5 / 2048 - w * 61 / 49152))


def _log_tail(t: float, df: float, log_scale: float) -> tuple[float, float]:
    """Return log P(|T| ≥ t) and its derivative with respect to log t."""
    a = 0.5 * df
    r = t / sqrt(df)
    if r < 1e100:
        u = log1p(r * r)
        root_y = r / sqrt(1.0 + r * r)  # y = 1 − x
    else:  # r² may overflow
        u = 2.0 * log(t) - log(df)
        root_y = 1.0
    log_front = -a * u - log_scale  # of x^a / (a·B)
    if df >= 14.0 and t > 0.5 and u < 1.0:  # here both power series are slow, or cancel
        log_p = log_front + log(a * _gamma_expansion(a - 0.25, u))
    elif r < 1.0:  # 1 − tail, as a series in y (DLMF 8.17.8)
        y = root_y * root_y
        growth = (a - 1.0) * y
        total = term = 1.0
        n = 1.5
        while term > _NEGLIGIBLE:
            term *= y + growth / n
            total += term
            n += 1.0
        log_p = log1p(-df * root_y * exp(log_front) * total)
    else:  # the tail, as a series in x (DLMF 8.17.7) with its leading 1 kept apart for the sake of tiny df
        x = exp(-u)
        total, term, n = 0.0, 0.5 * x, 1.0
        while term > 10 * _NEGLIGIBLE:
            total += term / (a + n)
            n += 1.0
            term *= x - 0.5 * x / n
        log_p = log_front + log1p(a * total)
    return log_p, -df * root_y * exp(log_front - log_p)


def _gamma_expansion(b: float, u: float) -> float:
    """Return B·tail / x^a for large b = a − ¼, by the expansion of DiDonato and Morris (1992).

    B·tail = ∫ exp(−bs) (2 sinh(s/2))^(−½) ds from u to ∞, which is Σ c_n Γ(2n + ½, bu) / b^(2n + ½) term by term.
    """
    q = b * u
    power = sqrt(q)
    if q < 700.0:
        term = _ROOT_PI * exp(q) * erfc(power)
    else:  # erfc underflows, so take its asymptotic series
        term = (1.0 - (0.5 - (0.75 - (1.875 - 6.5625 / q) / q) / q) / q) / power
    total, s = term, 1.5
    for coefficient in _EXPANSION:
        term = (s * (s - 1.0) * term + (s + q) * power) / (b * b)  # two steps of Γ(s + 1, q) = s Γ(s, q) + q^s e^−q
        change = coefficient * term
        total += change
        if abs(change) < _NEGLIGIBLE:
            break
        power *= u * u
        s += 2.0
    return total * exp(0.25 * u) / sqrt(b)


def _first_guess(log_p: float, df: float, log_scale: float) -> float:
    """Return roughly the t whose tail is exp(log_p), and exactly that t where it is tiny or huge."""
    u = -2.0 * (log_p + log_scale) / df  # from the first term of the series in x
    if u > 80.0:
        log_t = 0.5 * (u + log(df))
        return exp(log_t) if log_t < 709.782712893384 else inf  # the log of the largest float
    if u > (0.5 if df < 1.0 else 2.0):  # add the second term
        x = exp(-u)
        u += x / (df + 2.0 + 0.5 * x)
    elif log_p > -0.4 or df < 1.0:  # near the centre, where 1 − tail = (2/B) ∫ cosh(w)^−df dw, up to asinh(t/√df)
        w = abs(expm1(log_p)) * exp(log_scale) / df
        v = df * w * w
        return sqrt(df) * sinh(w * (1.0 + v / (6.0 - 2.5 * v)))
    else:  # a normal quantile (Abramowitz and Stegun 26.2.23), corrected for df (after Hill 1970)
        s = sqrt(2.0 * (log(2.0) - log_p))
        z = s - (2.515517 + s * (0.802853 + s * 0.010328)) / (1.0 + s * (1.432788 + s * (0.189269 + s * 0.001308)))
        m = df - 0.5
        z /= 1.0 + (z * z + 3.0) / (48.0 * m * m + 0.7 * z * z + 12.0)
        u = z * z / m
    return sqrt(df * expm1(u))


def _invert(log_p: float, df: float) -> float:
    """Return the t whose tail is exp(log_p)."""
    if not df > 0.0:
        return nan
    df = min(df, _NORMAL_DF)
    log_scale = _log_scale(0.5 * df)
    t = _first_guess(log_p, df, log_scale)
    if not 1e-290 < t < 1e100:  # the guess is exact, and refining it could underflow or overflow
        return t
    for _ in range(8):  # one or two rounds as a rule
        value, slope = _log_tail(t, df, log_scale)
        step = (log_p - value) / slope
        # Newton's step in log t, with two more terms of the inverse series: the derivatives have closed forms.
        y = t * t / (df + t * t)
        bend = 1.0 - (df + 1.0) * y - slope
        twist = bend * (2.0 * bend + slope) + 2.0 * (df + 1.0) * y * (1.0 - y)
        t *= exp(step * (1.0 - step * (0.5 * bend - step * twist / 6.0)))
        if abs(step) < 1e-3:  # what is left is of the order of step⁴
            break
    return t
