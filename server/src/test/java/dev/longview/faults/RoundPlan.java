package dev.longview.faults;

import java.util.List;
import java.util.stream.Stream;

/**
 * The faults of one round, apart from clock changes and damage to derived files, which are chosen
 * as the round runs.
 *
 * @param faults may repeat a fault of {@link LogDamage#FAULTS}, to damage several topics
 * @param crashCount how many times an embedded deployment is stopped before it may recover
 * @param cleanShutdown whether the last of those stops is a clean shutdown instead of a kill
 */
record RoundPlan(List<Fault> faults, int crashCount, boolean cleanShutdown) {
  static RoundPlan of(Fault... faults) {
    return new RoundPlan(List.of(faults), 1, false);
  }

  RoundPlan withFault(Fault fault) {
    return new RoundPlan(
        Stream.concat(faults.stream(), Stream.of(fault)).toList(), crashCount, cleanShutdown);
  }

  boolean includes(Fault fault) {
    return faults.contains(fault);
  }

  List<Fault> getLogFaults() {
    return faults.stream().filter(LogDamage.FAULTS::contains).toList();
  }

  boolean damagesLogs() {
    return !getLogFaults().isEmpty();
  }
}
