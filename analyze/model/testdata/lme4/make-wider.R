# Writes lme4's answers for the two wider models on unbalanced.csv.
# Usage, in this folder: Rscript make-wider.R
source("make-fixtures.R")

FORMULAS <- list(interaction = disparity ~ velocity * method + (1 | client),
                 acceleration = disparity ~ velocity + acceleration + method + (1 | client))
for (name in names(FORMULAS)) {
  a <- answers(read.csv("unbalanced.csv"), f = FORMULAS[[name]])
  writeLines(toJSON(verbatim(a), auto_unbox = TRUE, json_verbatim = TRUE, na = "null", pretty = TRUE),
             paste0("unbalanced-", name, ".json"))
}
