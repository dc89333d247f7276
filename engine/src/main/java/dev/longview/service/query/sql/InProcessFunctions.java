package dev.longview.service.query.sql;

import java.util.Set;

/** The functions and types whose memory use {@link QueryCost} can bound. */
final class InProcessFunctions {
  /** The result has a fixed size, or is about as large as the largest argument. */
  static final Set<String> NON_EXPANDING =
      splitWords(
          """
          + - * / // % ** ^ & | ~ << >> @ ^@ ~~ !~~ ~~* !~~* ~~~
          abs cbrt ceil ceiling exp floor greatest isfinite isinf isnan least ln log log10 log2 mod
          pi pow power random round sign sqrt trunc hash md5 sha1 sha256 uuid
          coalesce ifnull if typeof
          ascii char_length character_length contains ends_with instr len length position prefix
          starts_with strlen strpos suffix like_escape ilike_escape not_like_escape not_ilike_escape
          lcase left lower ltrim reverse right rtrim strip_accents substr substring trim ucase upper
          age century current_date current_localtimestamp date_add date_diff date_part date_sub
          date_trunc datediff datepart datesub datetrunc day dayname dayofmonth dayofweek dayofyear
          decade epoch epoch_ms epoch_us get_current_timestamp hour isodow isoyear last_day make_date
          make_time make_timestamp make_timestamptz microsecond millisecond minute month monthname
          now quarter second strptime time_bucket timezone to_days to_hours to_milliseconds
          to_minutes to_months to_quarters to_seconds to_timestamp to_weeks to_years today
          try_strptime week weekday weekofyear year yearweek
          any_value approx_count_distinct avg bit_and bit_or bit_xor bool_and bool_or corr count
          count_star countif covar_pop covar_samp first fsum last mean median mode product
          quantile_cont quantile_disc regr_intercept regr_r2 regr_slope stddev stddev_pop stddev_samp
          sum var_pop var_samp variance
          cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank
          rank_dense row_number
          list_contains unnest
          """);

  /** A second argument makes these return a list of that many values. */
  static final Set<String> EXTREMES = splitWords("min max");

  /** A third argument makes these return a list of that many values. */
  static final Set<String> ARG_EXTREMES = splitWords("arg_min arg_max argmin argmax min_by max_by");

  /** The result is no larger than the first argument, but the pattern is compiled. */
  static final Set<String> REGEX_MATCHES =
      splitWords("regexp_matches regexp_full_match regexp_extract");

  static final Set<String> TABLE_FUNCTIONS =
      splitWords("range generate_series unnest pg_timezone_names");

  static final Set<String> TYPES =
      splitWords(
          """
          bigint bool boolean date datetime decimal double float hugeint int int4 int8 integer
          interval long numeric real smallint string text time timestamp timestamptz tinyint ubigint
          uinteger uuid varchar
          """);

  private InProcessFunctions() {}

  private static Set<String> splitWords(String words) {
    return Set.of(words.strip().split("\\s+", -1));
  }
}
