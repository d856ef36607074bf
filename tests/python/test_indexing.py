"""Views, gathers and stores to subscripts, in fused functions and on Arrays."""

import threading

import numpy as np
import pytest
from support import assert_close, normal, refused

import ocblas
from ocblas import asarray


def rotary(xp, a, c, s):
    h = a.shape[-1] // 2
    first, second = a[..., :h], a[..., h:]
    return xp.concat([first * c - second * s, second * c + first * s], axis=-1)


def heads(xp, a, c, s):
    return a.reshape(a.shape[0], 2, 2, -1).transpose(2, 0, 3, 1)[::-1, None] + (c * s)[0, 0]


def centred(xp, a, c, s):
    return (a - a.max(axis=1)[:, None])[:, 1::2] @ (c + s).T


def causal(xp, a, c, s):
    n = a.shape[0]
    return (xp.arange(n) <= xp.arange(n)[:, None]) * (c @ s.swapaxes(0, 1))


def updated_in_part(xp, a, c, s):
    a[:, 1:5] += c
    a[0, -1] = 7
    return a[::-1, :4] * s


def view_sees_a_later_write(xp, a, c, s):
    row = a[1]
    before = row + 0
    a *= 2
    row -= 1
    return row + before + c[0, 0] + s[0, 0]


def value_changed_in_part(xp, a, c, s):
    t = c + s
    column = t[:, 0]
    t[1:] = a[:2, :4]
    t[0] += 1
    return t + column[:, None]


def reversed_in_place(xp, a, c, s):
    a[...] = a[::-1, ::-1]
    return a[:, :4] + c + s


class NumPy:
    concat = staticmethod(np.concatenate)
    arange = staticmethod(np.arange)


@pytest.mark.parametrize(
    "function",
    [
        rotary,
        heads,
        centred,
        causal,
        updated_in_part,
        view_sees_a_later_write,
        value_changed_in_part,
        reversed_in_place,
    ],
)
def test_a_fused_function_does_what_numpy_does(function):
    hosts = [normal(3, 8), normal(3, 4, seed=1), normal(3, 4, seed=2)]
    arrays = [asarray(each) for each in hosts]
    result = ocblas.fuse(lambda a, c, s: function(ocblas, a, c, s))(*arrays)
    assert_close(result, function(NumPy, *hosts))
    assert_close(arrays[0], hosts[0])


def test_a_cache_is_stored_to_and_read_in_one_function():
    @ocblas.fuse
    def step(cache, position, k, q):
        cache[ocblas.arange(k.shape[0]), position] = k
        return q[:, None] @ cache.mT

    cache, k, q = normal(2, 5, 4), normal(2, 4, seed=1), normal(2, 4, seed=2)
    on_device = asarray(cache)
    scores = step(on_device, asarray([4, 1], "i32"), asarray(k), asarray(q))
    cache[[0, 1], [4, 1]] = k
    assert_close(on_device, cache)
    assert_close(scores, q[:, None] @ cache.swapaxes(1, 2))


def test_a_shape_follows_a_number_with_no_new_text():
    first = ocblas.fuse(lambda x, n: x[:n] * 2)
    x = asarray([1.0, 2, 3, 4])
    assert [first(x, n).tolist() for n in (1, 3, 0, 3)] == [[2], [2, 4, 6], [], [2, 4, 6]]


def test_an_array_takes_an_array_of_indices():
    host, rows = normal(4, 3), [3, -4, 1]
    a = asarray(host)
    assert_close(a[asarray(rows), 1:], host[rows, 1:])
    a[asarray(rows), 0] = asarray([7.0, 8, 9])
    host[rows, 0] = [7, 8, 9]
    assert_close(a, host)
    with refused("an index is f64"):
        a[asarray([0.0])]


def test_the_functions_run_outside_a_fused_one_too():
    host = normal(2, 3)
    a = asarray(host)
    assert ocblas.arange(7, 0, -3).tolist() == [7, 4, 1]
    assert_close(ocblas.concat(a, a * 2, axis=1), np.concatenate([host, host * 2], 1))
    assert_close(ocblas.reshape(ocblas.transpose(a, 0, 1), -1), host.T.ravel())
    assert_close(ocblas.logsumexp(a, axis=(0, 1)), np.log(np.exp(host).sum()))
    assert (a > 0).any(axis=0).tolist() == (host > 0).any(axis=0).tolist()
    draws = ocblas.uniform(5, ocblas.arange(1000)).numpy()
    assert 0 < draws.min() < draws.max() < 1 and abs(draws.mean() - 0.5) < 0.05


def test_the_next_call_reports_a_bad_index_once_from_any_thread():
    lookup = ocblas.fuse(lambda table, rows: table[rows])
    table, good, bad = asarray([10.0, 20, 30]), asarray([2, -1]), asarray([2, 3])
    assert lookup(table, good).tolist() == [30, 30]
    results = []
    thread = threading.Thread(target=lambda: results.append(lookup(table, bad)))
    thread.start()
    thread.join()
    with pytest.raises(IndexError, match="into table"):
        # A GPU may take a moment to run the kernel.
        for _ in range(100_000):
            lookup(table, good)
    ocblas.synchronize()
    np.testing.assert_array_equal(results[0].numpy(), [30, np.nan])


def test_each_launch_of_a_graph_reports_its_bad_index():
    table, rows = asarray([10.0, 20]), asarray([0])
    graph = ocblas.capture(lambda: table[rows])
    for row in (2, 1, -3):
        rows[0] = row
        graph.launch()
        if row == 1:
            assert graph.result.tolist() == [20]
            continue
        with pytest.raises(IndexError, match="out of range"):
            ocblas.synchronize()
