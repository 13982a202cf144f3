# Writes six_groups.csv and r_multiclass.json. Run it in this directory: Rscript multiclass.R
library(MASS)

set.seed(15)
sizes <- c(9, 14, 20, 27, 35, 48)
group <- factor(rep(letters[1:6], sizes))
X <- do.call(rbind, lapply(sizes, function(size) {
  mixing <- diag(5) + matrix(rnorm(25, sd = 0.25), 5)
  sweep(matrix(rnorm(5 * size), size) %*% mixing, 2, rnorm(5, sd = 1.2), "+")
}))
six_groups <- data.frame(round(sweep(X, 2, c(1, 10, 100, 1, 1), "*"), 3), group)
write.csv(six_groups, "six_groups.csv", row.names = FALSE, quote = FALSE)

format_json <- function(value) {
  if (is.list(value)) {
    entries <- paste0('"', names(value), '": ', sapply(value, format_json))
    return(paste0("{\n", paste(entries, collapse = ",\n"), "}"))
  }
  entries <- if (is.matrix(value)) apply(value, 1, format_json) else sprintf("%.12g", value)
  paste0("[", paste(entries, collapse = ","), "]")
}

compute_posteriors <- function(method, X, g, ...) list(
  posterior = predict(method(X, g, ...), X)$posterior,
  posterior_cv = method(X, g, CV = TRUE, ...)$posterior
)

compute_reference <- function(table) {
  X <- as.matrix(table[-ncol(table)])
  g <- table[[ncol(table)]]
  fit <- lda(X, g)
  manova_summary <- summary(manova(X ~ g), test = "Wilks")
  list(
    lda = compute_posteriors(lda, X, g),
    lda_rising_priors = compute_posteriors(lda, X, g, prior = prop.table(seq_len(nlevels(g)))),
    qda = compute_posteriors(qda, X, g),
    scaling = fit$scaling,
    scores = predict(fit, X)$x,
    eigenvalues = Re(manova_summary$Eigenvalues[1, seq_along(fit$svd)]),
    wilks = manova_summary$stats[1, 2:6]
  )
}

reference <- list(iris = compute_reference(iris), six_groups = compute_reference(six_groups))
writeLines(format_json(reference), "r_multiclass.json")
