"""Compares the classifiers on images of handwritten digits."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from mlx import plot
from mlx.ensemble import RandomForestClassifier
from mlx.naive_bayes import MultinomialNB
from mlx.neighbors import KNeighborsClassifier
from mlx.neural_network import MLPClassifier, RBFNetworkClassifier
from mlx.svm import SVC, LinearSVC
from mlx.tree import DecisionTreeClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, test_size=0.4, random_state=0)

models = [
    MultinomialNB(),
    DecisionTreeClassifier(random_state=0),
    LinearSVC(),
    RandomForestClassifier(random_state=0),
    RBFNetworkClassifier(200, random_state=0),
    MLPClassifier(max_iter=1000, random_state=0),
    KNeighborsClassifier(),
    SVC(),
]
accuracy = {model: model.fit(X_train, y_train).score(X_test, y_test) for model in models}
for model, score in accuracy.items():
    print(f"{score:.1%}  {type(model).__name__}")

best_model = max(accuracy, key=accuracy.get)
plot.confusion_matrix(best_model, X_test, y_test).figure.savefig("digits.png")
