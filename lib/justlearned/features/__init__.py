"""What each feature means, apart from the engines that compute it. No Spark."""
