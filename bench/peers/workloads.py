"""The array workloads in NumPy's dialect. A library overrides those that it spells otherwise."""

import math

RATE, VOLATILITY = 0.02, 0.3


def neighbour_sum(grid):
    return grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]


class Workloads:
    def copy(self, a):
        return a.copy()

    def cast(self, a, dtype):
        return a.astype(dtype)

    def total(self, a, axis=None):
        return a.sum() if axis is None else a.sum(axis)

    def add(self, a, b):
        return a + b

    def multiply_add(self, a, b):
        return a * b + a

    def chain(self, a, b, c):
        return 2.5 * a + b * c - self.xp.sqrt(a) / (b + 1)

    def normal_cdf(self, x):
        return 0.5 * (1 + self.erf(x * math.sqrt(0.5)))

    def black_scholes(self, spot, strike, years):
        spread = VOLATILITY * self.xp.sqrt(years)
        d1 = (self.xp.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
        discounted = strike * self.xp.exp(-RATE * years)
        return spot * self.normal_cdf(d1) - discounted * self.normal_cdf(d1 - spread)

    def stencil(self, m):
        return 0.25 * neighbour_sum(m)

    def transposed_add(self, m, n):
        return m.T + n

    def sum_all(self, a):
        return self.total(a)

    sum_to_number = sum_all

    def sum_axis1(self, m):
        return self.total(m, 0)

    def sum_axis2(self, m):
        return self.total(m, 1)

    def squared_distance(self, a, b):
        return self.total((a - b) ** 2)

    def softmax(self, m):
        weights = self.xp.exp(m - m.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def cumsum(self, a):
        return a.cumsum(0)

    def cumsum_axis1(self, m):
        return self.cumsum(m)

    def sort(self, a):
        return self.xp.sort(a)

    def mask(self, a):
        return a[a > 1.0]

    def find_gather(self, a):
        return a[self.xp.where(a > 1.4)[0]]

    def matmul(self, a, b):
        return a @ b

    def upload(self, host):
        return self.to_device(host)

    def misaligned_add(self, a, b):
        return a[1:] + b[:-1]

    def misaligned_sum(self, a):
        return self.total(a[1:])

    def stepped_add(self, a, b):
        return a[::2] + b[1::2]

    def stepped_sum(self, a):
        return self.total(a[::3])

    def transcendental(self, a, b):
        return self.xp.sin(a) * self.xp.exp(b) + self.xp.tanh(a)

    def bitwise(self, a, b):
        return ((a & b) << 3) // b + a % b

    def where(self, a, b):
        return self.xp.where(a < b, a, 2 * b)

    def astype(self, a):
        return self.cast(a, self.xp.float16)

    def overlapping_assign(self, a):
        result = self.copy(a)
        result[1:] = self.copy(result[:-1])  # the GPU libraries leave overlap to the caller
        return result

    def mask_assign(self, a):
        result = self.copy(a)
        result[result > 1.0] = 0
        return result

    def index(self, a, indices):
        return a[indices]

    def scatter_add(self, a, indices):
        result = self.xp.zeros_like(a)
        self.xp.add.at(result, indices, a)
        return result

    def element_reads(self, a):
        fresh = a + 1
        return sum(fresh[index].item() for index in range(len(fresh)))

    def argmax(self, m):
        return m.argmax(1)

    def variance(self, m):
        return m.var(1)

    def argsort(self, a):
        return self.xp.argsort(a, kind="stable")

    def histogram(self, a):
        return self.xp.histogram(a, 256, (0.5, 1.5))[0]

    def concat(self, a, b):
        return self.xp.concatenate((a, b))

    def stack(self, a, b):
        return self.xp.stack((a, b), 1)

    def roll(self, m):
        return self.xp.roll(m, 5, 1)

    def pad(self, m):
        return self.xp.pad(m, 1)

    def split(self, a):
        first, second = self.xp.split(a, 2)
        return first + second
