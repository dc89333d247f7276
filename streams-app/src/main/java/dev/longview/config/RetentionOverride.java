package dev.longview.config;

import dev.longview.config.RetentionPolicy.Anchor;
import dev.longview.config.RetentionPolicy.Basis;
import dev.longview.config.RetentionPolicy.Precision;
import java.time.Period;
import java.util.Optional;

/**
 * The retention keys that a configuration sets explicitly. An empty component was omitted.
 *
 * @param period the inner value is empty for {@code forever}
 */
public record RetentionOverride(
    Optional<Optional<Period>> period,
    Optional<Precision> precision,
    Optional<Basis> basis,
    Optional<Anchor> anchor,
    Optional<String> purpose) {

  static RetentionOverride read(Section section) {
    return new RetentionOverride(
        section.readValue(
            "period",
            "a period such as 90 days, 24 months or 2 years, or forever",
            text ->
                text.equalsIgnoreCase("forever")
                    ? Optional.empty()
                    : Optional.of(DurationParser.parsePeriod(text))),
        section.readChoice("precision", Precision.values()),
        section.readChoice("basis", Basis.values()),
        section.readChoice("anchor", Anchor.values()),
        section.readText("purpose"));
  }

  /** Returns {@code base} with the explicit keys replaced. */
  public RetentionPolicy applyTo(RetentionPolicy base) {
    return new RetentionPolicy(
        period.isPresent() ? period.get().orElse(null) : base.period(),
        base.stated() || period.isPresent(),
        precision.orElse(base.precision()),
        basis.orElse(base.basis()),
        anchor.orElse(base.anchor()),
        purpose.orElse(base.purpose()));
  }

  /** Returns a copy in which each omitted key has the value from {@code parent}. */
  RetentionOverride inheritFrom(RetentionOverride parent) {
    return new RetentionOverride(
        period.or(parent::period),
        precision.or(parent::precision),
        basis.or(parent::basis),
        anchor.or(parent::anchor),
        purpose.or(parent::purpose));
  }

  RetentionOverride withoutBasis() {
    return new RetentionOverride(period, precision, Optional.empty(), anchor, purpose);
  }
}
