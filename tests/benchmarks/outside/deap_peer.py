"""DEAP's CPU time for each evaluation, on the genetic algorithm of learner_benchmark.cc."""

import array
import random
import statistics
import time

from deap import algorithms, base, creator, tools

creator.create("Fitness", base.Fitness, weights=(1.0,))
# DEAP copies an array faster than a list.
creator.create("Individual", array.array, typecode="b", fitness=creator.Fitness)


def run(bits, size, generations):
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda individual: (individual.count(1),))
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / bits)
    toolbox.register("select", tools.selTournament, tournsize=2)
    population = [creator.Individual(random.choices((0, 1), k=bits)) for _ in range(size)]
    start = time.process_time()
    algorithms.eaSimple(population, toolbox, 0.9, 1.0, generations, verbose=False)
    return 1e6 * (time.process_time() - start) / (size * generations)


for bits, size, generations in ((64, 100, 100), (1000, 100, 30), (64, 2000, 5)):
    microseconds = statistics.median(run(bits, size, generations) for _ in range(5))
    print(f"{bits} bits, population {size}: DEAP {microseconds:.1f} us for each evaluation")
