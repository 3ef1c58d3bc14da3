from collections import deque


def kd_order(X):
    order = []
    waiting = deque([(list(range(len(X))), 0)])
    while waiting:
        rows, axis = waiting.popleft()
        if rows:
            rows.sort(key=lambda row: X[row, axis])
            middle, following = len(rows) // 2, (axis + 1) % X.shape[1]
            order.append(rows[middle])
            waiting += [(rows[:middle], following), (rows[middle + 1 :], following)]
    return order
