"""Values that share a register."""

from typing import NamedTuple


class BitField(NamedTuple):
    lowest: int
    width: int
    signed: bool

    @property
    def limits(self) -> tuple[int, int]:
        low = -(2 ** (self.width - 1)) if self.signed else 0
        return low, low + 2**self.width - 1

    def value_in(self, register: int) -> int:
        low, _ = self.limits
        return ((register >> self.lowest) - low) % (1 << self.width) + low

    def placed_in(self, register: int, value: int) -> int:
        mask = (1 << self.width) - 1 << self.lowest
        return register & ~mask | value << self.lowest & mask
