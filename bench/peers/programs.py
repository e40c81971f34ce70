"""Three whole programs, line for line as in lua/programs.lua."""

from typing import ClassVar

from peers.workloads import neighbour_sum


class Programs:
    placement: ClassVar = {}  # the keywords that put a new array on the GPU

    def heat(self, start, steps):
        grid = self.copy(start)
        inner = grid[1:-1, 1:-1]
        for _ in range(steps):
            inner += 0.2 * (neighbour_sum(grid) - 4 * inner)
        return grid

    def kmeans(self, points, clusters, steps):
        centres = points[:clusters]
        numbers = self.xp.arange(clusters, **self.placement)
        for _ in range(steps):
            labels = ((centres * centres).sum(1) - 2 * (points @ centres.T)).argmin(1)
            members = self.cast(labels[:, None] == numbers, self.xp.float32)
            centres = (members.T @ points) / members.sum(0)[:, None]
        return centres

    def conjugate_gradient(self, right_side, steps):
        solution = self.xp.zeros_like(right_side)
        residual = self.copy(right_side)
        padded = self.pad(right_side)
        direction = padded[1:-1, 1:-1]
        squared_error = (residual * residual).sum()
        for _ in range(steps):
            image = 4.1 * direction - neighbour_sum(padded)
            length = squared_error / (direction * image).sum()
            solution += length * direction
            residual -= length * image
            previous, squared_error = squared_error, (residual * residual).sum()
            direction[...] = residual + squared_error / previous * direction
        return solution
