import pickle

from tests.data import XS, YS, by_update

EXPECTED = """\
y = 1.1 + 1.1 * x
n = 4

           estimate  std. error      t      p
intercept       1.1    0.972111  1.132  0.375
slope           1.1    0.519615  2.117  0.168

       df  sum of squares  mean square        F      p
model   1            6.05         6.05  4.48148  0.168
error   2             2.7         1.35
total   3            8.75      2.91667

correlation r                         0.831522
r-squared                             0.691429
adjusted r-squared                    0.537143
residual standard error (over N - 2)    1.1619
root mean squared error (over N)      0.821584

Inference assumes independent errors of equal variance."""


def test_the_text():
    summary = by_update(XS, YS).summary()
    assert summary == repr(summary) == pickle.loads(pickle.dumps(summary)) == EXPECTED


def test_weights_change_the_divisor_that_is_named():
    summary = by_update(XS, YS, [2] * 4).summary()
    assert "total weight 8" in summary
    assert "(over W)" in summary


def test_the_html_has_the_tables():
    html = by_update(XS, YS).summary()._repr_html_()
    assert html.count("<table>") == 3
    assert "<tr><th>slope</th><td>1.1</td><td>0.519615</td>" in html


def test_names_stay_text():
    summary = by_update(XS, YS).summary(x="<b>x</b>", y="red\x1b[31m")
    assert "&lt;b&gt;x" in summary._repr_html_()
    assert "<b>" not in summary._repr_html_()
    assert summary.startswith("red\\x1b[31m = ")
