package dev.longview.service.coverage.volume;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.EventCounts.JobCount;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The attribution of one series' hourly counts to the jobs of its business unit. */
final class JobEvents {
  /** The multiplier of a job's first hour in its id, so that ids ascend across all units. */
  private static final long JOB_IDS_PER_HOUR = 1_000_000;

  private final long businessUnit;
  private final long[] jobIds;
  private final int[] completeCounts;

  /** Pairs of job index and count, in the order of their hours. */
  private final IntArrayList pairs = new IntArrayList();

  /** The index in {@link #pairs} at which each hour begins. */
  private final int[] offsets;

  /**
   * Distributes each of {@code counts} among {@code jobs}, in proportion to their means. A job gets
   * at most one open for each send, which is what the key of {@code opens} allows.
   */
  JobEvents(SeriesKey key, int[] counts, List<GeneratedJob> jobs, CountSampler sampler) {
    businessUnit = requireNonNull(key.businessUnit());
    completeCounts = counts;
    offsets = new int[counts.length + 1];
    jobIds = new long[jobs.size()];
    Arrays.setAll(
        jobIds, job -> JOB_IDS_PER_HOUR * jobs.get(job).firstHour + 1000 * businessUnit + job);
    int[] firstHours = jobs.stream().mapToInt(job -> job.firstHour).toArray();
    double[][] means = jobs.stream().map(job -> job.getMeans(key.table())).toArray(double[][]::new);
    long[] capacities = new long[jobs.size()];
    Arrays.setAll(
        capacities,
        job ->
            key.table().equals("opens")
                ? (long) Arrays.stream(jobs.get(job).getMeans("sent")).sum()
                : Long.MAX_VALUE);
    int[] activeJobs = new int[jobs.size()];
    double[] cumulativeMeans = new double[jobs.size() + 1];
    for (int hour = 0; hour < counts.length; hour++) {
      int remaining = counts[hour];
      // A further pass distributes the events that exceeded a job's capacity. If no job has
      // capacity left, it is ignored, because the hourly counts must not change.
      for (boolean limited = true; remaining > 0; ) {
        int activeCount = 0;
        for (int job = 0; job < firstHours.length; job++) {
          int age = hour - firstHours[job];
          if (age >= 0
              && age < means[job].length
              && means[job][age] > 0
              && (!limited || capacities[job] > 0)) {
            activeJobs[activeCount++] = job;
            cumulativeMeans[activeCount] = cumulativeMeans[activeCount - 1] + means[job][age];
          }
        }
        for (int index = activeCount; index > 0 && remaining > 0; index--) {
          int job = activeJobs[index - 1];
          double share = 1 - cumulativeMeans[index - 1] / cumulativeMeans[index];
          int count =
              (int)
                  Math.min(
                      sampler.sampleBinomial(remaining, share),
                      limited ? capacities[job] : remaining);
          if (count > 0) {
            pairs.add(job);
            pairs.add(count);
            capacities[job] -= count;
            remaining -= count;
          }
        }
        limited &= activeCount > 0;
      }
      offsets[hour + 1] = pairs.size();
    }
  }

  /**
   * Returns the counts that the read model holds if {@code storedCounts} remain. They begin at
   * {@code firstEpochHour}, which is index {@code firstHour} of the complete counts.
   */
  List<JobCount> countByJob(int[] storedCounts, int firstHour, long firstEpochHour) {
    CountSampler sampler = new CountSampler(businessUnit);
    long[] totals = new long[jobIds.length];
    long[] firstDays = new long[jobIds.length];
    long[] lastDays = new long[jobIds.length];
    for (int index = 0; index < storedCounts.length; index++) {
      int hour = firstHour + index;
      int remainingStored = storedCounts[index];
      int remainingComplete = completeCounts[hour];
      for (int offset = offsets[hour]; remainingStored > 0; offset += 2) {
        int job = pairs.getInt(offset);
        int complete = pairs.getInt(offset + 1);
        int stored =
            remainingStored == remainingComplete
                ? complete
                : Math.clamp(
                    sampler.sampleBinomial(remainingStored, (double) complete / remainingComplete),
                    Math.max(0, remainingStored - (remainingComplete - complete)),
                    complete);
        if (stored > 0) {
          lastDays[job] = (firstEpochHour + index) / Hours.PER_DAY;
          firstDays[job] = totals[job] == 0 ? lastDays[job] : firstDays[job];
          totals[job] += stored;
        }
        remainingStored -= stored;
        remainingComplete -= complete;
      }
    }
    return IntStream.range(0, jobIds.length)
        .filter(job -> totals[job] > 0)
        .mapToObj(job ->
            new JobCount(
                jobIds[job],
                businessUnit,
                LocalDate.ofEpochDay(firstDays[job]),
                LocalDate.ofEpochDay(lastDays[job]),
                totals[job]))
        .toList();
  }
}
