"""A genetic algorithm on integers, with helpers and options that a later release may want."""

from vuelta.service.plugins import Evolution, Options


class Settings(Options):
    n: int
    precision: int = 2
    progress: int = 1
    on_progress: str = "rise"
    population: int = 12


class Ramp(Evolution):
    """Evolve numbers that rise in equal steps."""

    name = "ramp"
    options = Settings

    def size(self, config):
        return config["n"]

    def bound(self, config):
        return config["n"] * config["progress"]

    def values(self, config):
        return range(-2, self.bound(config))

    def value(self, config, place):
        return place * config["progress"]

    def mutate(self, config, genes):
        return genes if config["on_progress"] == "rise" else genes[::-1]

    def minimize(self, config, genes):
        pairs = enumerate(self.mutate(config, genes))
        return sum(abs(gene - self.value(config, place)) for place, gene in pairs)

    def fitness(self, config, genes):
        return round(-self.minimize(config, genes) / 3, config["precision"])

    def maximum(self, config):
        return 0

    def label(self, error):
        return f"it is {error} out" if error else None

    def check(self, params, instance, genes):
        return self.label(self.minimize(params, genes))
