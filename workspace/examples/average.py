"""A sample for the code reviewer, with one bug left in on purpose."""


def average(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)
