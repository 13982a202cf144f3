# Writes proc_scores.csv and proc_expected.csv. Run it in this directory: Rscript proc.R
suppressMessages(library(pROC))
set.seed(1)

make_scores <- function(name, negative_count, positive_count, distance, digits) {
  y <- rep(0:1, c(negative_count, positive_count))
  shared <- rnorm(length(y)) + distance * (y - 0.5)
  # The offset keeps rounded scores off the threshold, 0.
  data.frame(
    case = name, y = y,
    first = round(shared + 0.5 * rnorm(length(y)), digits) + 1e-4,
    second = round(shared + rnorm(length(y)), digits) + 1e-4
  )
}

compute_expected <- function(data) {
  curves <- lapply(data[c("first", "second")], function(score) {
    roc(data$y, score, levels = 0:1, direction = "<")
  })
  auc <- as.numeric(ci.auc(curves$first, method = "delong"))
  test <- roc.test(curves$first, curves$second, method = "delong", paired = TRUE)
  cells <- coords(curves$first, 0, input = "threshold", ret = c("tp", "fp", "tn", "fn"))
  best <- coords(curves$first, "best", best.method = "youden")
  compute_wilson <- function(count, other_count) {
    result <- suppressWarnings(prop.test(count, count + other_count, correct = FALSE))
    c(result$estimate, result$conf.int)
  }
  rows <- with(cells, list(
    auc = auc[c(2, 1, 3)],
    auc_difference = c(test$estimate[1] - test$estimate[2], test$conf.int),
    delong_p = c(test$p.value, NA, NA),
    max_youden = c(best$sensitivity[1] + best$specificity[1] - 1, NA, NA),
    error_rate = compute_wilson(fp + fn, tp + tn),
    sensitivity = compute_wilson(tp, fn),
    specificity = compute_wilson(tn, fp),
    ppv = compute_wilson(tp, fp),
    npv = compute_wilson(tn, fn)
  ))
  values <- matrix(unlist(rows), ncol = 3, byrow = TRUE)
  colnames(values) <- c("estimate", "lower", "upper")
  data.frame(case = data$case[1], metric = names(rows), values)
}

cases <- list(
  make_scores("continuous", 60, 40, 1.2, 3),
  make_scores("tied", 50, 30, 1, 0),
  make_scores("unbalanced", 90, 7, 1.5, 2),
  make_scores("near_one", 15, 15, 3, 2)
)
write.csv(do.call(rbind, cases), "proc_scores.csv", row.names = FALSE, quote = FALSE)
expected <- do.call(rbind, lapply(cases, compute_expected))
write.csv(expected, "proc_expected.csv", row.names = FALSE, quote = FALSE)
