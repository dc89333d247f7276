package dev.longview.service.query;

import dev.longview.service.coverage.Gap;
import java.util.List;

/**
 * The result of {@link QueryService#runSql}.
 *
 * @param rowCount the number of rows that the output received
 * @param gaps the gaps of the tables that the query read, directly or through views
 */
public record SqlSummary(long rowCount, List<Gap> gaps) {}
